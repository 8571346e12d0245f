export const Loci = async ({ client, directory }) => {
  /** Each session's record, by its id. */
  const sessions = new Map();
  /** Likewise its wake-up, which is not stored, and so goes into every request. */
  const wakeUps = new Map();
  const running = new Set();

  const run = (event, id, fields) => {
    const done = hook(event, { session_id: id, cwd: sessions.get(id)?.directory ?? directory, ...fields });
    running.add(done);
    return done.finally(() => running.delete(done));
  };
  const isSubagent = (id) => Boolean(sessions.get(id)?.parentID);

  return {
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      const source = sessions.has(id) ? "startup" : "resume";
      if (!sessions.has(id)) sessions.set(id, (await client.session.get({ path: { id } }).catch(() => ({}))).data);
      if (isSubagent(id)) return;
      if (!wakeUps.has(id)) wakeUps.set(id, run("session-start", id, { source }));
      await wakeUps.get(id);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const text = await run("prompt", id, { prompt: typed.map((part) => part.text).join("\n") });
      // Parts are ordered by their ids, so this one comes after the user's own.
      const last = parts
        .map((part) => part.id)
        .sort()
        .at(-1);
      if (text)
        parts.push({ id: `${last}l`, sessionID: id, messageID: message.id, type: "text", text, synthetic: true });
    },
    "experimental.chat.system.transform": async ({ sessionID: id }, { system }) => {
      const text = await wakeUps.get(id);
      // Some local models refuse a second system message.
      if (text) system[0] = `${system[0] ?? ""}\n\n${text}`;
    },
    "experimental.session.compacting": async ({ sessionID: id }) => {
      await run("pre-compact", id);
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID;
      if (type === "session.created") sessions.set(properties.info.id, properties.info);
      if (type === "session.idle") run(isSubagent(id) ? "subagent-stop" : "stop", id);
      if (type === "session.compacted" && wakeUps.has(id))
        wakeUps.set(id, run("session-start", id, { source: "compact" }));
    },
    // The host waits for this, and for no event.
    dispose: async () => {
      await Promise.all(running);
      await Promise.all([...wakeUps.keys()].map((id) => run("session-end", id)));
    },
  };
};
