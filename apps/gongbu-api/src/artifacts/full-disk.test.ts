import { eventually, startWorkshop, withFullDisk } from '@hubu/testing';

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux('outlives a file size limit that refuses an image, and keeps its hold', async () => {
  const { gongbu, owner, standIns, execute, booksOf, stop } = await startWorkshop('sqlite');
  try {
    const agent = await owner.newAgent();
    const printed = gongbu.service.output.length;
    const complaint = () =>
      eventually(() => expect(gongbu.service.output.slice(printed)).toContain('EFBIG'));
    let refusal: Promise<void> | undefined;
    standIns.gemini.behave({
      stall: () =>
        new Promise<void>((answer) => {
          refusal = withFullDisk(gongbu.service, () => (answer(), complaint()));
        }),
    });

    const order = { model: 'gemini-3.1-flash-lite-image' };
    expect(await execute(agent, order)).toMatchObject({ status: 'reconciliation_required' });
    await refusal;
    await eventually(async () => expect(await booksOf(agent)).toMatchObject({ inDoubt: 1 }));
    standIns.gemini.behave({});
    expect(await execute(agent, order)).toMatchObject({ status: 'succeeded' });
  } finally {
    await stop();
  }
});
