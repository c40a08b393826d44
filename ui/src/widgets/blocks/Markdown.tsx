import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Link } from "./Link";

// Nothing that a server names is fetched unasked, so an image is a link to it.
const components: Components = {
  a: ({ href = "", children }) => <Link href={href}>{children}</Link>,
  img: ({ src = "", alt }) => <Link href={src}>[image{alt && `: ${alt}`}]</Link>,
};

export default memo(function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
