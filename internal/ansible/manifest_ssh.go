package ansible

// SSHManifest is the part of the Manifest that tells the connection how to reach sshaccess.
type SSHManifest struct {
	// StopFile, once it exists, ends the run before its next task.
	StopFile       string `json:"stop_file"`
	AccessSocket   string `json:"access_socket"`
	SSHShimDir     string `json:"ssh_shim_dir"`
	SSHShimHostEnv string `json:"ssh_shim_host_env"`
}
