import { Component, type ReactNode } from "react";
import { toFailure } from "../backend";
import type { Failure } from "../generated/api";
import { Button } from "./Button";
import { Empty } from "./Empty";

/** Keeps a fault in one part of the page from blanking the rest. */
export class Boundary extends Component<{ children: ReactNode }, { failure: Failure | null }> {
  state = { failure: null as Failure | null };

  static getDerivedStateFromError(error: unknown) {
    return { failure: toFailure(error) };
  }

  render() {
    if (!this.state.failure) return this.props.children;
    const retry = <Button onPress={() => this.setState({ failure: null })}>Try again</Button>;
    return (
      <Empty title="Merak could not draw this" action={retry}>
        {this.state.failure.message}
      </Empty>
    );
  }
}
