import { Fragment, type ReactNode } from "react";

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="section">
      <header className="row">
        <h3 className="eyebrow grow">{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Names and values in two columns. A pair without a value is left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  return (
    <dl className="facts">
      {facts.map(
        ([name, value]) =>
          value && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}

export function Setting({ name, children }: { name: string; children: ReactNode }) {
  return (
    <div className="setting">
      <span className="muted">{name}</span>
      <div className="stack tight">{children}</div>
    </div>
  );
}
