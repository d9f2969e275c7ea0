import { useEffect, useState, type ComponentType, type ReactNode } from 'react';
import { Failure } from '../display/failure';
import { Loading } from '../display/loading';

/**
 * A component that is downloaded when first shown. React's own `lazy` keeps its fallback up for
 * 300 ms however soon the code arrives, and a page's reads start only after that.
 */
export function lazy<Props extends object>(
  download: () => Promise<{ default: ComponentType<Props> }>,
): (props: Props) => ReactNode {
  let known: { default: ComponentType<Props> } | undefined;
  return function Lazy(props: Props): ReactNode {
    const [code, setCode] = useState(known);
    const [error, setError] = useState<Error>();
    useEffect(() => {
      download().then((arrived) => setCode((known = arrived)), setError);
    }, []);

    if (code) return <code.default {...props} />;
    if (!error) return <Loading />;
    return (
      <Failure title="This could not be downloaded" error={error} retry={() => location.reload()} />
    );
  };
}
