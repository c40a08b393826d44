import { Children, Component, type ReactNode } from "react";
import { Button } from "./Button";
import { Empty } from "./Empty";

/** A fault is forgotten when `subject` changes, since it was one of showing something else. */
type Props = { subject?: unknown; children: ReactNode };
type State = { message: string | null };

/** Keeps a fault in one part of the page from blanking the rest. */
export class Boundary extends Component<Props, State> {
  state: State = { message: null };

  static getDerivedStateFromError(error: unknown): State {
    return { message: error instanceof Error ? error.message : String(error) };
  }

  componentDidUpdate(before: Props) {
    if (before.subject !== this.props.subject && this.state.message !== null) this.setState({ message: null });
  }

  render() {
    if (this.state.message === null) return this.props.children;
    const actions = (
      <>
        <Button onPress={() => this.setState({ message: null })}>Try again</Button>
        <Button onPress={() => location.reload()}>Reload</Button>
      </>
    );
    return (
      <Empty title="Merak could not draw this" action={actions}>
        {this.state.message}
      </Empty>
    );
  }
}

/** Gives each child a boundary of its own. */
export const Boundaries = ({ children }: { children: ReactNode }) =>
  Children.map(children, (child) => <Boundary>{child}</Boundary>);
