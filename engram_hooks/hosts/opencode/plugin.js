// Written by `engram-hook install --host opencode`, which replaces any edit.
// It hands OpenCode's events to engram-hook, and puts the replies where the model will read them.
import { execFile } from "node:child_process"

const COMMAND = ["engram-hook"]
const SECONDS = { "session-start": 10, other: 4 }

export const EngramHooks = async ({ client, directory }) => {
  const sessions = new Map()
  let hasFailed = false

  const show = (message, variant) => client.tui.showToast({ body: { message, variant } }).catch(() => {})

  const fail = (hook, error) => {
    const cause = error.killed ? "it took too long" : error.message.trim().split("\n").at(-1)
    const message = `engram-hooks: the ${hook} hook failed (${cause}). Run: engram-hook doctor`
    client.app.log({ body: { service: "engram-hooks", level: "error", message } }).catch(() => {})
    if (!hasFailed) show(message, "warning")
    hasFailed = true
    return {}
  }

  const spawn = (hook, payload) =>
    new Promise((resolve, reject) => {
      const [program, ...rest] = [...COMMAND, hook, "--host=opencode"]
      const options = { timeout: 1000 * (SECONDS[hook] ?? SECONDS.other), killSignal: "SIGKILL", windowsHide: true }
      const child = execFile(program, rest, options, (error, output) => (error ? reject(error) : resolve(output)))
      child.stdin.on("error", () => {}).end(JSON.stringify(payload))
    })

  // A session's hooks run one after another, since OpenCode does not wait for the handler of an event.
  const run = (session, hook, more = {}) => {
    const payload = { session_id: session.id, agent_type: session.agent, cwd: directory, ...more }
    session.last = session.last.then(async () => {
      const reply = JSON.parse((await spawn(hook, { ...payload, pid: process.pid, argv: process.argv })) || "{}")
      if (reply.notice) show(reply.notice, "info")
      return reply
    }).catch((error) => fail(hook, error))
    return session.last
  }

  const sessionOf = (id) => {
    if (!sessions.has(id)) sessions.set(id, { id, last: Promise.resolve(), recalled: new Map() })
    return sessions.get(id)
  }

  const note = ({ info }, text) => ({ type: "text", synthetic: true, text, sessionID: info.sessionID, messageID: info.id })

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = sessionOf(sessionID)
      session.agent = message.agent
      session.briefing ??= run(session, "session-start")
      const typed = parts.filter((part) => part.type !== "file")
      const replies = [session.stop, run(session, "user-prompt", { parts: typed, message_id: message.id })]
      session.stop = undefined
      session.recalled.set(message.id, (await Promise.all(replies)).map((reply) => reply?.context).filter(Boolean))
    },

    // This changes only what is sent, and a request for a title does not pass through here.
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const prompts = messages.filter(({ info }) => info.role === "user")
      const session = sessions.get(prompts[0]?.info.sessionID)
      if (!session) return
      const briefing = (await session.briefing)?.context
      for (const prompt of prompts) {
        const before = prompt === prompts[0] && briefing ? [note(prompt, briefing)] : []
        const after = (session.recalled.get(prompt.info.id) ?? []).map((text) => note(prompt, text))
        messages[messages.indexOf(prompt)] = { ...prompt, parts: [...before, ...prompt.parts, ...after] }
      }
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!tool.startsWith("engram-hooks_")) return
      const reply = await run(sessionOf(sessionID), "pre-tool-use", { tool_name: tool, tool_input: args })
      if (reply.deny) throw new Error(reply.deny)
      Object.assign(args, reply.arguments)
    },

    "experimental.session.compacting": async ({ sessionID }, { context }) => {
      const reply = await run(sessionOf(sessionID), "pre-compact")
      if (reply.context) context.push(reply.context)
    },

    event: async ({ event }) => {
      const session = sessions.get(event.properties?.sessionID)
      if (session && event.type === "session.idle") {
        const earlier = session.stop
        session.stop = run(session, "stop").then(async (reply) => (reply.context ? reply : earlier))
      }
      if (session && event.type === "session.compacted") {
        run(session, "post-compact")
        session.briefing = run(session, "session-start", { source: "compact" })
      }
    },

    // `opencode run` exits without waiting for the handler of an event, but it waits for this.
    dispose: async () => {
      await Promise.all([...sessions.values()].map((session) => run(session, "session-end")))
    },
  }
}
