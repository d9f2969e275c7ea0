import { lazy, type ReactNode } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { RedeemLink } from './session/redeem-link';
import { SignedIn } from './session/signed-in';
import { NotFound } from './shell/not-found';
import { Shell } from './shell/shell';

const Inbox = lazy(() => import('./confirmations/inbox-page'));
const Confirm = lazy(() => import('./confirmations/confirm-page'));

const NAVIGATION = [{ label: 'Inbox', path: '/inbox' }];

/** Each page is its own download, so a new one adds nothing to the first load. */
export function Pages(): ReactNode {
  return (
    <Routes>
      <Route path="sign-in" element={<RedeemLink />} />
      <Route
        element={
          <SignedIn>
            <Shell navigation={NAVIGATION} />
          </SignedIn>
        }
      >
        <Route index element={<Navigate to="/inbox" replace />} />
        <Route path="inbox" element={<Inbox />} />
        <Route path="confirm/:id" element={<Confirm />} />
        <Route path="*" element={<NotFound />} />
      </Route>
    </Routes>
  );
}
