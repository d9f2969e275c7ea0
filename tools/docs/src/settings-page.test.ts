import { readFileSync } from 'node:fs';
import { SETTINGS_PAGE, settingsPage } from './settings-page';

test('the settings reference is what `npm run docs:settings` writes', async () => {
  expect(readFileSync(SETTINGS_PAGE, 'utf8')).toBe(await settingsPage());
});
