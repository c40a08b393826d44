import clsx from "clsx";
import type { ReactNode } from "react";
import { Tabs as AriaTabs, Tab, TabList, TabPanel } from "react-aria-components";

type Props<T extends string> = {
  label: string;
  tabs: readonly { id: T; label: ReactNode }[];
  value: T;
  onChange: (id: T) => void;
  /** Sits at the right end of the bar. */
  aside?: ReactNode;
  className?: string;
  /** The content of the selected tab. */
  children: ReactNode;
};

export function Tabs<T extends string>({ label, tabs, value, onChange, aside, className, children }: Props<T>) {
  return (
    <AriaTabs className={clsx("tabs", className)} selectedKey={value} onSelectionChange={(key) => onChange(key as T)}>
      <div className="tab-bar">
        <TabList aria-label={label} className="tab-list">
          {tabs.map((tab) => (
            <Tab key={tab.id} id={tab.id} className="tab">
              {tab.label}
            </Tab>
          ))}
        </TabList>
        <div className="tab-aside">{aside}</div>
      </div>
      <TabPanel id={value} className="tab-panel">
        {children}
      </TabPanel>
    </AriaTabs>
  );
}
