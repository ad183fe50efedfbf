// Plans of any size, in the shape that `terraform show -json` prints.

function change(type, name, actions, before, after, more = {}) {
  const sides = { actions, before, after, after_unknown: {}, before_sensitive: {}, after_sensitive: {} };
  return { address: `${type}.${name}`, mode: "managed", type, name, change: { ...sides, ...more } };
}

export function replaced(type, name, before, after) {
  const replace = change(type, name, ["delete", "create"], { zone: before }, { zone: after }, { replace_paths: [["zone"]] });
  return { ...replace, action_reason: "replace_because_cannot_update" };
}

export const plan = (changes, more = {}) => ({
  format_version: "1.2",
  terraform_version: "1.15.5",
  planned_values: { root_module: {} },
  resource_changes: changes,
  complete: true,
  errored: false,
  ...more,
});

/** A refresh-only plan in which the objects with these names were changed outside. */
export function drifted(...names) {
  const changed = (name) => change("example_disk", name, ["update"], { zone: "east" }, { zone: "west" });
  return plan([], { resource_drift: names.map(changed) });
}

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** `count` replacements after a first one. The one numbered `n` follows from `parentOf(n)`. */
export function chain(count, parentOf) {
  const changes = [replaced("example_step", "n0", "east", "west")];
  changes[0].change.before.id = "id-0";
  changes[0].change.after_unknown = { id: true };
  const resources = [{ ...changes[0], expressions: { zone: { constant_value: "west" } } }];
  for (let n = 1; n <= count; n++) {
    const parent = `example_step.n${parentOf(n)}`;
    const unknown = { after_unknown: { id: true, parent_id: true }, replace_paths: [["parent_id"]] };
    const before = { id: `id-${n}`, parent_id: `id-${parentOf(n)}` };
    changes.push({ ...changes[0], ...change("example_step", `n${n}`, ["delete", "create"], before, {}, unknown) });
    resources.push({ ...changes[n], expressions: { parent_id: { references: [`${parent}.id`, parent] } } });
  }
  const declared = resources.map(({ address, mode, type, name, expressions }) => ({ address, mode, type, name, expressions }));
  return plan(changes, { configuration: { root_module: { resources: declared } } });
}
