import { useMemo } from "react";
import { Disclosure } from "../../components/Disclosure";
import { branchName, constraintsOf, defaultOf, descriptionOf, typeName } from "./describe";
import { rootShape, type Shape } from "./shape";
import "./schema.css";

type Member = { name: string; shape: Shape; required?: boolean };

/** A schema as a nested list that reads like documentation. */
export function SchemaOutline({ schema }: { schema: string }) {
  const shape = useMemo(() => rootShape(schema), [schema]);
  if (shape.kind === "json") return <p className="tone-warning">{shape.why}</p>;
  return membersOf(shape).length > 0 ? <Members shape={shape} depth={0} /> : <p className="muted">No properties.</p>;
}

function membersOf(shape: Shape): Member[] {
  switch (shape.kind) {
    case "object": {
      const values = shape.values?.();
      const named = shape.properties.map((property) => ({ ...property, shape: property.shape() }));
      return values && values.kind !== "json" ? [...named, { name: "any other key", shape: values }] : named;
    }
    case "array": {
      const items = shape.items?.();
      const places = shape.prefix.map((item, index) => ({ name: `[${index}]`, shape: item() }));
      if (!items || ["string", "number", "json"].includes(items.kind)) return places;
      return items.kind === "object" && places.length === 0
        ? membersOf(items)
        : [...places, { name: "each item", shape: items }];
    }
    case "union":
      return shape.branches.map((branch, index) => ({
        name: `${index === 0 ? "either" : "or"} ${branchName(branch)}`,
        shape: branch,
      }));
    default:
      return [];
  }
}

function Members({ shape, depth }: { shape: Shape; depth: number }) {
  return (
    <ul className="schema-members">
      {membersOf(shape).map((member, index) => (
        <MemberLine key={index} {...member} depth={depth} />
      ))}
    </ul>
  );
}

function MemberLine({ name, shape, required, depth }: Member & { depth: number }) {
  const fallback = defaultOf(shape);
  const facts = [
    ...(shape.kind === "choice" && !shape.boolean ? [shape.choices.map(({ json }) => json).join(" | ")] : []),
    ...constraintsOf(shape),
    ...(fallback === undefined ? [] : [`default ${fallback}`]),
  ];
  const inside = membersOf(shape).length;
  return (
    <li>
      <p>
        <code>{name}</code> <code className="schema-type">{typeName(shape)}</code>
        {required && <span className="muted"> required</span>}
      </p>
      <p className="muted prose">{descriptionOf(shape)}</p>
      {facts.length > 0 && <p className="mono muted prose">{facts.join(" · ")}</p>}
      {shape.kind === "json" && shape.why && <p className="tone-warning">{shape.why}</p>}
      {inside > 0 && (
        <Disclosure label={`${inside} inside`} initiallyOpen={depth === 0}>
          <Members shape={shape} depth={depth + 1} />
        </Disclosure>
      )}
    </li>
  );
}

/** The top level of a schema on one line: `path: string  head?: number`. */
export function Signature({ schema }: { schema: string }) {
  const shape = useMemo(() => rootShape(schema), [schema]);
  if (shape.kind !== "object") return typeName(shape);
  if (shape.properties.length === 0) return "no arguments";
  return shape.properties.slice(0, 16).map((property) => (
    <span key={property.name} className="schema-parameter">
      <span>{property.name}</span>
      {property.required ? ": " : "?: "}
      <span className="schema-type">{typeName(property.shape())}</span>
    </span>
  ));
}
