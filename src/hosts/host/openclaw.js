/** Each session's wake-up, which is not stored, and so goes into every request. */
const wakeUps = new Map();

/** The runs that may have memories. A call to an MCP tool does not say who asked for it. */
const privateRuns = new Set();

export default {
  id: "loci",
  name: "Loci",
  register(api) {
    const run = (event, { agentId, sessionKey, sessionId, workspaceDir }, fields) => {
      const agent = agentId ?? sessionKey?.split(":")[1] ?? "main";
      return hook(event, {
        session_id: sessionId,
        cwd: workspaceDir ?? api.runtime.agent.resolveAgentWorkspaceDir(api.config, agent),
        transcript_path: `${api.runtime.agent.resolveAgentDir(api.config, agent)}/openclaw-agent.sqlite`,
        ...fields,
      });
    };
    const isSubagent = ({ sessionKey }) => Boolean(sessionKey?.includes(":subagent:"));

    // An agent may answer anyone, in any room. Memories are only for its owner, where no one else reads.
    const isPrivate = ({ channel, senderId, chatId, sessionKey }) => {
      if (/:(group|channel|subagent):/.test(sessionKey ?? "")) return false;
      // The command line, the web chat and the apps have all signed in to the gateway.
      if (!channel || channel === "webchat") return true;
      const { commands, session, bindings = [] } = api.config ?? {};
      const owners = (commands?.ownerAllowFrom ?? []).map(String);
      // Where groups share the main session, its key does not tell them.
      const isMixed =
        session?.scope === "global" ||
        [session, ...bindings.map((it) => it.session)].some((it) => it?.groupScope === "main");
      return (
        [`${channel}:${senderId}`, senderId].some((it) => owners.includes(it)) && (!isMixed || chatId === senderId)
      );
    };

    api.on("before_prompt_build", async (event, context) => {
      if (!isPrivate(context)) return;
      privateRuns.add(context.runId);
      if ((context.trigger ?? "user") !== "user") return;
      const id = context.sessionId;
      // A reset keeps the id.
      const isEmpty = !event.messages?.length;
      if (isEmpty || !wakeUps.has(id))
        wakeUps.set(id, run("session-start", context, { source: isEmpty ? "clear" : "resume" }));
      const wakeUp = await wakeUps.get(id);
      const isTyped = (context.inputProvenance?.kind ?? "external_user") === "external_user";
      const hints = isTyped && (await run("prompt", context, { prompt: event.currentUserMessage ?? event.prompt }));
      return { appendSystemContext: wakeUp || undefined, appendContext: hints || undefined };
    });
    api.on("agent_end", async (_, context) => {
      privateRuns.delete(context.runId);
      await run(isSubagent(context) ? "subagent-stop" : "stop", context);
    });
    api.on("before_compaction", async (_, context) => {
      await run("pre-compact", context);
    });
    api.on("session_end", async ({ sessionId }, context) => {
      wakeUps.delete(sessionId);
      await run("session-end", { ...context, sessionId });
    });
    api.on("before_tool_call", ({ toolName, params }, context) => {
      if (context.requester?.senderIsOwner === false) privateRuns.delete(context.runId);
      if (!toolName.startsWith("loci__")) return;
      if (!privateRuns.has(context.runId))
        return { block: true, blockReason: "Loci answers only its owner, in private." };
      if (LOCI.removing.includes(toolName.slice("loci__".length))) {
        return { requireApproval: { title: "Delete from Loci", description: JSON.stringify(params).slice(0, 200) } };
      }
    });
  },
};
