import type { ButtonHTMLAttributes, ReactElement, ReactNode } from 'react';

interface ActionProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  readonly primary?: boolean;
}

/** A button. It stays focusable while disabled, so that a run does not reset the keyboard focus. */
export function Action({ primary, disabled, onClick, ...rest }: ActionProps): ReactElement {
  return (
    <button
      type="button"
      {...rest}
      className={primary ? 'mcl-Action mcl-mod-primary' : 'mcl-Action'}
      aria-disabled={disabled}
      onClick={disabled ? event => event.preventDefault() : onClick}
    />
  );
}

/** A button that looks like a link. */
export function Link(props: ButtonHTMLAttributes<HTMLButtonElement>): ReactElement {
  return <button type="button" className="mcl-Link" {...props} />;
}

interface NoticeProps {
  readonly severity?: 'info' | 'warning' | 'error';
  readonly children: ReactNode;
}

export function Notice({ severity = 'info', children }: NoticeProps): ReactElement {
  return (
    <div
      className={`mcl-Notice mcl-mod-${severity}`}
      role={severity === 'error' ? 'alert' : 'status'}
    >
      {children}
    </div>
  );
}

interface TabsProps {
  readonly label: string;
  readonly titles: readonly string[];
  readonly selectedIndex: number;
  readonly onSelect: (index: number) => void;
}

/** A row of buttons, of which one is pressed. */
export function Tabs({ label, titles, selectedIndex, onSelect }: TabsProps): ReactElement {
  return (
    <div className="mcl-Tabs" role="group" aria-label={label}>
      {titles.map((title, index) => (
        <button
          key={index}
          type="button"
          aria-pressed={index === selectedIndex}
          onClick={() => onSelect(index)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}
