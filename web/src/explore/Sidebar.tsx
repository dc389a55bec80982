import { Bookmark, ChevronRight, EyeOff, Lightbulb, Play, Sigma } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { examples } from "../demo.ts";
import { draftOf } from "../drafts.ts";
import type { Catalog, TableInfo } from "../types.ts";
import { IconButton } from "../ui/IconButton.tsx";
import { Problem } from "../ui/Notice.tsx";
import { count } from "../words.ts";
import { useWorkspace } from "../workspace.ts";
import { quoteName } from "./names.ts";

const mostTables = 200;

function Group({ title, children }: { title: string; children: ComponentChildren[] }): VNode | null {
  if (children.length === 0) return null;
  return (
    <section aria-label={title}>
      <h2 class="eyebrow">{title}</h2>
      <ul>{children}</ul>
    </section>
  );
}

function TableItem({ table, onInsert }: { table: TableInfo; onInsert(text: string): void }): VNode {
  const { explore } = useWorkspace();
  const [open, setOpen] = useState(false);
  const { name, database, description, columns } = table;
  const preview = (): void => explore({ title: name, database, text: `SELECT *\nFROM ${name}\nLIMIT 100` });
  return (
    <li>
      <div class="item-row">
        <button type="button" class="item" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight class="chevron" />
          <span>{name}</span>
        </button>
        <IconButton icon={Play} label={`Preview ${name}`} onClick={preview} />
      </div>
      {open && (
        <ul class="columns">
          {description && <li class="muted">{description}</li>}
          {columns.map((column) => (
            <li key={column.name}>
              <button
                type="button"
                class="item"
                title={column.description}
                onClick={() => onInsert(quoteName(column.name))}
              >
                <span>{column.name}</span>
                {column.masked && <EyeOff role="img" aria-label="masked" />}
                <small>{column.type}</small>
              </button>
            </li>
          ))}
        </ul>
      )}
    </li>
  );
}

/** What the caller can query, and queries to start from. */
export function Sidebar({ catalog, onInsert }: { catalog?: Catalog; onInsert(text: string): void }): VNode {
  const { session, library, explore, ...workspace } = useWorkspace();
  const [search, setSearch] = useState("");
  const matches = (...texts: (string | undefined)[]): boolean =>
    texts.some((text) => text?.toLowerCase().includes(search.trim().toLowerCase()));
  const tables = (catalog?.tables ?? []).filter((table) =>
    matches(table.name, table.description, ...table.columns.map((column) => column.name)),
  );
  const metrics = (catalog?.metrics ?? []).filter((metric) => matches(metric.name, metric.description));
  const saved = (library.value?.saved ?? []).filter((query) => matches(query.name, query.description));
  const samples = session.demo ? examples.filter((example) => matches(example.title)) : [];
  const problem = workspace.catalog.problem ?? library.problem;

  return (
    <aside class="sidebar" aria-label="Tables and queries">
      <input
        type="search"
        aria-label="Search tables, columns and queries"
        placeholder="Search"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      {problem && <Problem problem={problem} />}
      <Group title="Examples">
        {samples.map((example) => (
          <li key={example.title}>
            <button type="button" class="item" onClick={() => explore(example)}>
              <Lightbulb />
              <span>{example.title}</span>
            </button>
          </li>
        ))}
      </Group>
      <Group title="Saved queries">
        {saved.map((query) => (
          <li key={`${query.owner}/${query.name}`}>
            <button type="button" class="item" title={query.description} onClick={() => explore(draftOf(query))}>
              <Bookmark />
              <span>{query.name}</span>
              {!query.mine && <small>{query.owner}</small>}
            </button>
          </li>
        ))}
      </Group>
      <Group title="Tables">
        {tables.slice(0, mostTables).map((table) => (
          <TableItem key={table.name} table={table} onInsert={onInsert} />
        ))}
      </Group>
      {tables.length > mostTables && (
        <p class="muted">Search to reach {count(tables.length - mostTables, "more table")}.</p>
      )}
      {catalog && tables.length === 0 && (
        <p class="muted">{search ? "No table matches." : "Your role can see no table here."}</p>
      )}
      <Group title="Metrics">
        {metrics.map(({ name, table, description }) => (
          <li key={name}>
            <button type="button" class="item" title={description} onClick={() => onInsert(`metric('${name}')`)}>
              <Sigma />
              <span>{name}</span>
              <small>{table}</small>
            </button>
          </li>
        ))}
      </Group>
    </aside>
  );
}
