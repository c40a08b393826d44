import { Empty } from "../../../components/Empty";

export const NothingSelected = () => (
  <Empty title="Nothing selected">Pick a tool, a resource or a prompt from the list or the sky.</Empty>
);
