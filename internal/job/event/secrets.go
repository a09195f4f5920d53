package event

// These events are never shown.

// Secret holds a password from the user's own variables.
type Secret struct{ Text string }

// Decrypted holds what Ansible has taken from a vault.
type Decrypted struct{ Variables []Variable }

// Variable is a string from a vault. It has no Name if it was encrypted by itself.
type Variable struct{ Name, Value string }

// Registered holds what Ansible itself masks, from ansible-core 2.22.
type Registered struct{ Texts []string }

// OutputFile holds the content of an entry of output_files, or the Problem that kept it from being read.
type OutputFile struct{ Name, Content, Problem string }

// Plaintext is the result of a job whose purpose is to decrypt a vault.
type Plaintext struct{ Text string }

func (Secret) isEvent()     {}
func (Decrypted) isEvent()  {}
func (Registered) isEvent() {}
func (OutputFile) isEvent() {}
func (Plaintext) isEvent()  {}
