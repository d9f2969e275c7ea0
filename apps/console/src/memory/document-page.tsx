import type { VersionView } from '@hubu/contracts/engram';
import { harmless } from '@hubu/json';
import { Alert, Text } from '@mantine/core';
import { parsePatch } from 'diff';
import type { ReactNode } from 'react';
import { useParams, useSearchParams } from 'react-router';
import { usePages } from '../api/use-pages';
import { ActionDialog, IN_ROW } from '../display/action-dialog';
import { Hunks } from '../display/diff';
import { AgentText } from '../display/facts';
import { KeptField } from '../display/fields';
import { To } from '../display/link';
import { Page, Panel } from '../display/page';
import { Empty, Queried } from '../display/queried';
import { PagedTable } from '../display/table';
import { Status, Time } from '../display/values';
import { Author } from './authorship';
import { callMemory, useMemory } from './call-memory';

const ACTIONS: Record<VersionView['action'], string> = {
  write: 'Written',
  import: 'Imported',
  update: 'Edited',
  restore: 'Restored',
  delete: 'Deleted',
};

interface Viewed {
  document_id: string;
  /** The version on show. */
  commit_sha: string;
  newest: VersionView;
}

export default function DocumentPage(): ReactNode {
  const { id: document_id = '' } = useParams();
  const [params] = useSearchParams();
  const head = useMemory('engram_history', { document_id, limit: 1 });
  const newest = head.data?.versions[0];
  const viewed = newest && {
    document_id,
    newest,
    commit_sha: params.get('version') ?? newest.commit_sha,
  };
  return (
    <Page
      title={harmless(newest?.title ?? 'Document')}
      description={
        newest?.author.agent_id && 'An agent saved this title and text. Nothing has checked them.'
      }
      parent={{ label: 'Memory', path: '/memory' }}
    >
      <Queried query={head}>
        {() =>
          viewed && (
            <>
              {viewed.newest.action === 'delete' && (
                <Alert color="orange">
                  This document is deleted. Restore a version to undo that.
                </Alert>
              )}
              <Versions {...viewed} />
              <Change {...viewed} />
              {(viewed.newest.action !== 'delete' ||
                viewed.commit_sha !== viewed.newest.commit_sha) && <Content {...viewed} />}
            </>
          )
        }
      </Queried>
    </Page>
  );
}

function Versions({ document_id, commit_sha, newest }: Viewed): ReactNode {
  const pages = usePages(['versions', document_id], async (cursor) => {
    const page = await callMemory('engram_history', { document_id, limit: 10, cursor });
    return { rows: page.versions, next: page.next_cursor };
  });
  return (
    <Panel title="History">
      <PagedTable
        pages={pages}
        rowKey={(row) => row.commit_sha}
        empty="There are no earlier versions."
        columns={[
          {
            label: 'Version',
            cell: (row) => (
              <>
                <To path={`?version=${row.commit_sha}`}>Version {row.version}</To>{' '}
                {row.commit_sha === commit_sha && <Status color="indigo">shown</Status>}
              </>
            ),
          },
          { label: 'Change', cell: (row) => ACTIONS[row.action] },
          { label: 'By', cell: Author },
          { label: 'When', cell: (row) => <Time at={row.created_at} /> },
          {
            label: 'Actions',
            kind: 'actions',
            cell: (row) =>
              row.version < newest.version &&
              row.action !== 'delete' && <Restore {...{ ...row, document_id, newest }} />,
          },
        ]}
      />
    </Panel>
  );
}

function Restore({ document_id, commit_sha, version, newest }: Viewed & VersionView): ReactNode {
  return (
    <ActionDialog
      label="Restore"
      title={`Restore version ${version}`}
      needs="user"
      button={IN_ROW}
      run={(fields) => callMemory('engram_restore', { document_id, commit_sha, ...fields })}
    >
      <KeptField name="expected_commit_sha" value={newest.commit_sha} />
      <Text>It comes back as a new version, and the history stays. This is what changes:</Text>
      <Difference document_id={document_id} from_sha={newest.commit_sha} to_sha={commit_sha} />
    </ActionDialog>
  );
}

function Change({ document_id, commit_sha }: Viewed): ReactNode {
  return (
    <Panel title="What this version changed" description="In its author's words, not checked.">
      <Difference document_id={document_id} to_sha={commit_sha} />
    </Panel>
  );
}

function Difference(span: { document_id: string; from_sha?: string; to_sha: string }): ReactNode {
  return (
    <Queried query={useMemory('engram_diff', span)}>
      {({ diff }) => {
        const hunks = parsePatch(diff)[0]?.hunks ?? [];
        return hunks.length > 0 ? <Hunks hunks={hunks} /> : <Empty>The text is the same.</Empty>;
      }}
    </Queried>
  );
}

function Content({ document_id, commit_sha }: Viewed): ReactNode {
  return (
    <Queried query={useMemory('engram_read', { document_id, commit_sha })}>
      {({ version, group, namespace_name, kind, author, title, content }) => (
        <Panel
          title={`Text of version ${version}`}
          description={harmless(`${group} / ${namespace_name} · ${kind}`)}
        >
          <AgentText
            caption={`Saved by ${author.agent_id ? 'an agent of ' : ''}${harmless(author.name)}, not checked`}
            facts={[
              { label: 'Title', text: title },
              { label: 'Text', text: content },
            ]}
          />
        </Panel>
      )}
    </Queried>
  );
}
