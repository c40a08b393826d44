import clsx from "clsx";
import { type HierarchyPointNode, tree } from "d3-hierarchy";
import { catalogVersion, useCommand, useServer } from "../../backend";
import type { ItemRef, SchemaNode } from "../../generated/api";
import { labelText } from "./labels";
import { bow } from "./paint/geometry";
import { svgPath, svgShape } from "./paint/painter";
import { nodeFacts, nodeLabel, nodeShape, OPTIONAL_DASH, schemaTree } from "./schemaLook";
import "./sky.css";

const ROW = 32;
const LETTER = 6.7;
const TEXT_OFFSET = 9;
const BRANCH = 26;

type Placed = HierarchyPointNode<SchemaNode>;

/** The graph that unfolds around a star, in full: a tree for the input and one for the output. */
export function SchemaGraph({ item }: { item: ItemRef }) {
  const version = catalogVersion(useServer(item.server));
  const nodes = useCommand("schema_graph", { item }, [], { version }).data ?? [];
  const roots = nodes.filter(({ parent }) => parent === null);
  if (nodes.length === roots.length) return null;
  return (
    <figure className="schema-graph well">
      <div>
        {roots.map((root) => (
          <Tree key={root.role} nodes={nodes} root={root} />
        ))}
      </div>
      <figcaption className="muted">Dashed: optional · ◆ union · ✦ $ref · ↺ recursion</figcaption>
    </figure>
  );
}

const title = (node: SchemaNode) => labelText(nodeLabel(node)) + (node.omitted ? ` +${node.omitted}` : "");
const subtitle = ({ reference, typeName }: SchemaNode) => labelText(reference?.split("/").at(-1) ?? typeName);
const textEnd = (node: SchemaNode) => TEXT_OFFSET + Math.max(title(node).length, subtitle(node).length * 0.9) * LETTER;

function Tree({ nodes, root }: { nodes: SchemaNode[]; root: SchemaNode }) {
  const placed = tree<SchemaNode>()
    .nodeSize([ROW, 1])
    .separation(() => 1)(schemaTree(nodes, root))
    .descendants();
  // d3 grows trees downwards; this one grows to the right, in columns as wide as their branching nodes need.
  const columns = [10];
  for (const { depth, data, children } of placed) {
    if (children)
      columns[depth + 1] = Math.max(columns[depth + 1] ?? 0, (columns[depth] ?? 0) + textEnd(data) + BRANCH);
  }
  const top = Math.min(...placed.map(({ x }) => x)) - 12;
  const at = ({ x, depth }: Placed) => ({ x: columns[depth] ?? 0, y: x - top });
  const width = Math.max(...placed.map((node) => at(node).x + textEnd(node.data))) + 6;
  const height = Math.max(...placed.map((node) => at(node).y)) + 22;

  const branch = (parent: Placed, child: Placed) => {
    const [from, to] = [at(parent), at(child)];
    const bend = to.x - BRANCH / 2;
    const start = from.x + TEXT_OFFSET + title(parent.data).length * LETTER + 3;
    return `M${start} ${from.y}H${to.x - BRANCH + 3}C${bend} ${from.y} ${bend - 4} ${to.y} ${to.x - 4} ${to.y}`;
  };
  return (
    <svg
      width={width}
      height={height}
      data-role={root.role}
      role="img"
      aria-label={`The ${root.role} schema as a graph`}
    >
      {placed.map((node) => {
        const { data, parent } = node;
        const again = node
          .ancestors()
          .find((ancestor) => data.recursTo !== null && ancestor.data === nodes[data.recursTo]);
        const { x, y } = at(node);
        return (
          <g
            key={nodes.indexOf(data)}
            className={clsx("schema-graph-node", !data.required && "optional", data.problem && "broken")}
          >
            <title>{[data.label, ...nodeFacts(data, nodes)].join("\n")}</title>
            {parent && (
              <path
                className="branch"
                d={branch(parent, node)}
                strokeDasharray={data.required ? undefined : OPTIONAL_DASH.join()}
              />
            )}
            {again && <path className="branch recursion" d={svgPath(bow(at(node), at(again), 0.3))} />}
            <path className="mark" d={svgShape(nodeShape(data), at(node), 3)} />
            <text x={x + TEXT_OFFSET} y={y + 4}>
              {title(data)}
            </text>
            <text className="type" x={x + TEXT_OFFSET} y={y + 16}>
              {subtitle(data)}
            </text>
          </g>
        );
      })}
    </svg>
  );
}
