import { Disclosure } from "../../../components/Disclosure";
import { JsonText } from "../../../components/JsonText";
import { Facts, Section } from "../../../components/Section";
import { SchemaGraph } from "../../../features/sky/SchemaGraph";
import type { ItemDetail, ItemRef } from "../../../generated/api";
import { asObject, asString, indentJson, parseJson, stringifyJson } from "../../../lib/json";
import { SchemaOutline } from "../../../widgets/schema/SchemaOutline";

export function SchemaTab({ item, detail }: { item: ItemRef; detail: ItemDetail }) {
  const annotations = asObject(parseJson(detail.annotations ?? "null").value);
  return (
    <div className="stack">
      <SchemaGraph item={item} />
      {detail.inputSchema && (
        <Section title="Input">
          <SchemaOutline schema={detail.inputSchema} />
        </Section>
      )}
      {detail.outputSchema && (
        <Section title="Output">
          <SchemaOutline schema={detail.outputSchema} />
        </Section>
      )}
      {annotations && (
        <Section title="Annotations">
          <Facts facts={Array.from(annotations, ([name, value]) => [name, asString(value) ?? stringifyJson(value)])} />
        </Section>
      )}
      <Disclosure label="As the server lists it" initiallyOpen={!detail.inputSchema}>
        <pre className="well">
          <JsonText text={indentJson(detail.raw)} />
        </pre>
      </Disclosure>
    </div>
  );
}
