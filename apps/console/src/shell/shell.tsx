import { Burger } from '@mantine/core';
import { useDisclosure, useHotkeys } from '@mantine/hooks';
import { useEffect, useRef, type ReactNode } from 'react';
import { matchPath, Outlet, useLocation } from 'react-router';
import { Page } from '../display/page';
import { useHasRole } from '../session/use-me';
import { Brand } from './brand';
import { Menu } from './menu';
import { PageBoundary } from './page-boundary';
import { SECTIONS } from './sections';

export function Shell(): ReactNode {
  const { pathname } = useLocation();
  const [isMenuOpen, menu] = useDisclosure();
  const main = useRef<HTMLElement>(null);
  const section = SECTIONS.find(({ path }) => matchPath({ path, end: path === '/' }, pathname));
  const isAllowed = useHasRole(section?.needs ?? 'reader');

  useHotkeys([['Escape', menu.close]]);
  // A new page starts at its top, for the keyboard as for the eye.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);

  return (
    <div className="shell" data-menu-open={isMenuOpen}>
      <header>
        <div className="shell-bar">
          <Brand />
          <Burger
            size="sm"
            hiddenFrom="md"
            opened={isMenuOpen}
            onClick={menu.toggle}
            aria-label="Menu"
            aria-expanded={isMenuOpen}
          />
        </div>
        <div className="shell-menu">
          <Menu onChosen={menu.close} />
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <PageBoundary key={pathname}>
          {isAllowed ? (
            <Outlet />
          ) : (
            <Page title={section?.label ?? ''}>
              This page needs the role {section?.needs}. An admin of this hub can give it to you.
            </Page>
          )}
        </PageBoundary>
      </main>
    </div>
  );
}
