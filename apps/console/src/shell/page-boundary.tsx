import { Component, type ReactNode } from 'react';
import { Failure } from '../display/failure';

/** A page that fails to draw leaves the rest of the console working. */
export class PageBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Failure title="This page could not be shown" error={error} retry={() => location.reload()} />
    );
  }
}
