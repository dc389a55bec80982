import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Figure } from "../types.ts";
import { markFigures, splitFigures } from "./marks.ts";

const deepest = 24;

function read(marked: string): Token[] {
  try {
    return lexer(marked);
  } catch {
    return [{ type: "code", raw: marked, text: marked }]; // nested past the end of the stack
  }
}

interface Props {
  text: string;
  figures: Figure[];
  renderFigure(figure: Figure): VNode;
}

/**
 * A model's Markdown as elements. HTML stays text. So do links and images: data can steer a
 * model, and an address that it writes can carry data away.
 */
export function Markdown({ text, figures, renderFigure }: Props): VNode {
  const tokens = useMemo(() => read(markFigures(text, figures)), [text, figures]);

  const plain = (marked: string): ComponentChildren =>
    splitFigures(marked, figures).map((part) => (typeof part === "string" ? part : renderFigure(part)));
  let depth = 0;
  function all(list: Token[]): ComponentChildren {
    depth++;
    const children = list.map((token) => (depth > deepest ? plain(token.raw) : one(token as MarkedToken)));
    depth--;
    return children;
  }
  const row = (Cell: "th" | "td", cells: Tokens.TableCell[]): VNode => (
    <tr>
      {cells.map((cell, i) => (
        <Cell key={i} class={cell.align === "right" ? "number" : undefined}>
          {all(cell.tokens)}
        </Cell>
      ))}
    </tr>
  );

  function one(token: MarkedToken): ComponentChildren {
    switch (token.type) {
      case "space":
        return null;
      case "paragraph":
        return <p>{all(token.tokens)}</p>;
      case "heading":
        return <h3>{all(token.tokens)}</h3>;
      case "blockquote":
        return <blockquote>{all(token.tokens)}</blockquote>;
      case "list":
        return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
      case "list_item":
        return <li>{all(token.tokens)}</li>;
      case "table":
        return (
          <div class="table">
            <table>
              <thead>{row("th", token.header)}</thead>
              <tbody>{token.rows.map((cells) => row("td", cells))}</tbody>
            </table>
          </div>
        );
      case "code":
        return <pre>{plain(token.text)}</pre>;
      case "hr":
        return <hr />;
      case "br":
        return <br />;
      case "strong":
        return <strong>{all(token.tokens)}</strong>;
      case "em":
        return <em>{all(token.tokens)}</em>;
      case "del":
        return <del>{all(token.tokens)}</del>;
      case "codespan":
        return <code>{plain(token.text)}</code>;
      case "escape":
        return token.text;
      case "text":
        return token.tokens ? all(token.tokens) : plain(token.raw);
      default:
        return plain(token.raw);
    }
  }

  return <div class="prose">{all(tokens)}</div>;
}
