import type { VNode } from "preact";
import type { Owned } from "../types.ts";
import { useWorkspace } from "../workspace.ts";

type Details = Pick<Owned, "description" | "share">;

/** The description and the sharing, which a saved query and a dashboard both have. */
export function DetailFields({ description, share = [] }: Details): VNode {
  const roles = [...new Set([...(useWorkspace().session.roles ?? []), ...share])];
  return (
    <>
      <label class="field">
        Description
        <input name="description" defaultValue={description} placeholder="Optional" autocomplete="off" />
      </label>
      {roles.length > 0 && (
        <fieldset class="field">
          <legend>Share with</legend>
          <div class="checks">
            {roles.map((role) => (
              <label key={role}>
                <input type="checkbox" name="share" value={role} defaultChecked={share.includes(role)} />
                {role}
              </label>
            ))}
          </div>
          <small>They can read the query. Each viewer gets only the rows that their own role permits.</small>
        </fieldset>
      )}
    </>
  );
}

export function readDetails(fields: FormData): Details {
  return { description: String(fields.get("description")).trim(), share: fields.getAll("share").map(String) };
}
