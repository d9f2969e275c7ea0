import type { ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { RedeemLink } from './session/redeem-link';
import { SignedIn } from './session/signed-in';
import { lazy } from './shell/lazy';
import { NotFound } from './shell/not-found';
import { Shell } from './shell/shell';

const Overview = lazy(() => import('./overview/overview-page'));
const Claims = lazy(() => import('./reconciliation/claims-page'));
const Claim = lazy(() => import('./reconciliation/claim-page'));
const Ledger = lazy(() => import('./ledger/ledger-page'));
const Requests = lazy(() => import('./requests/requests-page'));
const Timeline = lazy(() => import('./requests/timeline-page'));
const Agents = lazy(() => import('./agents/agents-page'));
const Agent = lazy(() => import('./agents/agent-page'));
const Budgets = lazy(() => import('./budgets/budgets-page'));
const Budget = lazy(() => import('./budgets/budget-page'));
const Policies = lazy(() => import('./policies/policies-page'));
const Policy = lazy(() => import('./policies/policy-page'));
const Webhooks = lazy(() => import('./webhooks/webhooks-page'));
const Inbox = lazy(() => import('./confirmations/inbox-page'));
const Confirm = lazy(() => import('./confirmations/confirm-page'));
const Connections = lazy(() => import('./connections/connections-page'));
const Connection = lazy(() => import('./connections/connection-page'));
const Tools = lazy(() => import('./tools/tools-page'));
const Memory = lazy(() => import('./memory/memory-page'));
const MemoryDocument = lazy(() => import('./memory/document-page'));
const Members = lazy(() => import('./members/members-page'));
const Tokens = lazy(() => import('./tokens/tokens-page'));
const Audit = lazy(() => import('./audit/audit-page'));
const Account = lazy(() => import('./members/account-page'));
const Invitation = lazy(() => import('./members/invitation-page'));
const Join = lazy(() => import('./members/join-page'));
const Consent = lazy(() => import('./oauth/consent-page'));

/** Each page is its own download, so a new one adds nothing to the first load. */
export function Pages(): ReactNode {
  return (
    <Routes>
      <Route path="sign-in" element={<RedeemLink />} />
      <Route path="join" element={<Join />} />
      <Route
        element={
          <SignedIn>
            <Shell />
          </SignedIn>
        }
      >
        <Route index element={<Overview />} />
        <Route path="reconciliation" element={<Claims />} />
        <Route path="reconciliation/:id" element={<Claim />} />
        <Route path="ledger" element={<Ledger />} />
        <Route path="authorizations" element={<Requests />} />
        <Route path="authorizations/:id" element={<Timeline />} />
        <Route path="agents" element={<Agents />} />
        <Route path="agents/:id" element={<Agent />} />
        <Route path="budgets" element={<Budgets />} />
        <Route path="budgets/:id" element={<Budget />} />
        <Route path="policies" element={<Policies />} />
        <Route path="policies/new" element={<Policy />} />
        <Route path="policies/:id" element={<Policy />} />
        <Route path="notifications" element={<Webhooks />} />
        <Route path="inbox" element={<Inbox />} />
        <Route path="confirm/:id" element={<Confirm />} />
        <Route path="connections" element={<Connections />} />
        <Route path="connections/:namespace" element={<Connection />} />
        <Route path="tools" element={<Tools />} />
        <Route path="memory" element={<Memory />} />
        <Route path="memory/:id" element={<MemoryDocument />} />
        <Route path="members" element={<Members />} />
        <Route path="tokens" element={<Tokens />} />
        <Route path="audit" element={<Audit />} />
        <Route path="account" element={<Account />} />
        <Route path="invitations/:id" element={<Invitation />} />
        <Route path="consent/:id" element={<Consent />} />
        <Route path="*" element={<NotFound />} />
      </Route>
    </Routes>
  );
}
