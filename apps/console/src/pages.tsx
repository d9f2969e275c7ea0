import { lazy, Suspense, type ReactNode } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { RedeemLink } from './session/redeem-link';
import { SignedIn } from './session/signed-in';
import { NotFound } from './shell/not-found';
import { Shell } from './shell/shell';

const Inbox = lazy(() => import('./confirmations/inbox-page'));
const Confirm = lazy(() => import('./confirmations/confirm-page'));
const Account = lazy(() => import('./members/account-page'));
const Invitation = lazy(() => import('./members/invitation-page'));
const Join = lazy(() => import('./members/join-page'));
const Consent = lazy(() => import('./oauth/consent-page'));

/** Each page is its own download, so a new one adds nothing to the first load. */
export function Pages(): ReactNode {
  return (
    <Routes>
      <Route path="sign-in" element={<RedeemLink />} />
      <Route
        path="join"
        element={
          <Suspense>
            <Join />
          </Suspense>
        }
      />
      <Route
        element={
          <SignedIn>
            <Shell />
          </SignedIn>
        }
      >
        <Route index element={<Navigate to="/inbox" replace />} />
        <Route path="inbox" element={<Inbox />} />
        <Route path="confirm/:id" element={<Confirm />} />
        <Route path="account" element={<Account />} />
        <Route path="invitations/:id" element={<Invitation />} />
        <Route path="consent/:id" element={<Consent />} />
        <Route path="*" element={<NotFound />} />
      </Route>
    </Routes>
  );
}
