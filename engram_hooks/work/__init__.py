"""Open work: facts from a handoff, their fold into threads, and what git adds when a thread is read."""
