// For speed.py. Each line of input is a prompt, for which this calls the plugin's handlers as OpenCode does.
const [plugin, directory, sessionID] = process.argv.slice(2)
const { EngramHooks } = await import(plugin)
const app = { log: async ({ body }) => console.log(body.message) }
const handlers = await EngramHooks({ client: { app, tui: { showToast: async () => {} } }, directory })
const messages = []

for await (const text of console) {
  const info = { id: `msg_${messages.length}`, role: "user", sessionID, agent: "build" }
  const parts = [{ type: "text", text }]
  await handlers["chat.message"]({ sessionID }, { message: info, parts })
  messages.push({ info, parts })
  await handlers["experimental.chat.messages.transform"]({}, { messages: [...messages] })
  console.log("done")
}
