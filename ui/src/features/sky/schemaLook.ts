import { type HierarchyNode, hierarchy } from "d3-hierarchy";
import type { SchemaNode } from "../../generated/api";
import type { Shape } from "./paint/painter";

/** How a schema's node looks, around a star and in the Schema tab alike. */
export function nodeShape({ typeName, reference }: SchemaNode): Shape {
  if (typeName === "oneOf" || typeName === "anyOf") return "diamond";
  if (reference !== null) return "sparkle";
  return typeName === "object" || typeName === "array" || typeName === "allOf" ? "square" : "circle";
}

export const OPTIONAL_DASH = [2, 3];

export const nodeLabel = ({ label, recursTo }: SchemaNode) => (recursTo === null ? label : `${label} ↺`);

/** The tree below the node at `root`. */
export function schemaTree(nodes: SchemaNode[], root: SchemaNode): HierarchyNode<SchemaNode> {
  return hierarchy(root, (parent) => nodes.filter((node) => node.parent !== null && nodes[node.parent] === parent));
}

export function nodeFacts(node: SchemaNode, nodes: SchemaNode[]): string[] {
  const presence = node.role === "property" ? `, ${node.required ? "required" : "optional"}` : "";
  return [
    node.typeName + presence,
    node.description,
    node.constraints.join(" · "),
    node.reference && `$ref ${node.reference}`,
    node.recursTo !== null && `Recursive: the same as ${nodes[node.recursTo]?.label}`,
    node.problem,
    node.omitted > 0 && `${node.omitted} more below it are not drawn`,
  ].filter((fact): fact is string => Boolean(fact));
}
