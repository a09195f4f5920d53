package ansible

// SSHManifest is the part of the Manifest that tells the connection how to reach sshaccess.
type SSHManifest struct {
	// StopFile, once it exists, ends the run before its next task.
	StopFile       string `json:"stop_file"`
	AccessSocket   string `json:"access_socket"`
	SSHShimDir     string `json:"ssh_shim_dir"`
	SSHShimTaskEnv string `json:"ssh_shim_task_env"`
}
