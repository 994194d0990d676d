"""OpenCode. It has no command hooks, so `setup/plugin.js` runs ours, and its transcripts are rows of a database."""
