import { Component, type ReactNode } from "react";

/** Keeps a part that cannot be drawn from taking the rest, and Stop all, with it. */
export class Boundary extends Component<{ fallback: ReactNode; children: ReactNode }> {
  state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    return this.state.failed ? this.props.fallback : this.props.children;
  }
}
