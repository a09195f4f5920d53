package ansible

import "github.com/terraformprovideransible/terraform-provider-ansible/internal/job"

// Manifest tells the Python plugins about an attempt. They read it as MANIFEST, in run.py.
type Manifest struct {
	// RunDir is the workspace.
	RunDir string `json:"run_dir"`
	// Inventory is the file of declared hosts, which must be the command's first inventory.
	Inventory     string `json:"inventory"`
	InventoryText bool   `json:"inventory_text"`
	// InventoryDir is the inventory_dir of the hosts that no file lists.
	InventoryDir string `json:"inventory_dir"`
	// InlinePlaybook is a temporary file that is to behave as one in PlaybookDirs[0].
	InlinePlaybook  string   `json:"inline_playbook"`
	PlaybookDirs    []string `json:"playbook_dirs"`
	RequirementsDir string   `json:"requirements_dir"`
	// CollectionPlaybooks holds the names of collections' playbooks, by the argument that stands in each one's place.
	CollectionPlaybooks map[string]string `json:"collection_playbooks"`
	// NativeOutput keeps the user's stdout callback.
	NativeOutput bool `json:"native_output"`
	// DefaultForks applies unless the user's configuration sets the forks. Zero means that an argument does.
	DefaultForks int `json:"default_forks"`
	// ClearTags drops the tags and the task to start at, wherever they are set.
	ClearTags bool `json:"clear_tags"`

	// These are those of job.Inventory.
	SkipHosts       []string               `json:"skip_hosts"`
	OnlyHosts       []string               `json:"only_hosts"`
	Machines        map[string]job.Machine `json:"machines"`
	NewMachines     []string               `json:"new_machines"`
	OnUnreachable   job.OnUnreachable      `json:"on_unreachable"`
	PendingHandlers []job.Notification     `json:"pending_handlers"`

	// Sliced is that of the job. SlicesSocket tells a slice when to start a play.
	Sliced       bool   `json:"sliced"`
	SlicesSocket string `json:"slices_socket"`
	// SecretsSocket takes the secrets that Ansible comes across.
	SecretsSocket string `json:"secrets_socket"`
	// Secrets are those that the provider knows, for an Ansible that masks what callbacks see.
	Secrets []string `json:"secrets"`
	// OutputFiles are read by the action terraform_output_file, which sends them to SecretsSocket.
	OutputFiles []OutputFile `json:"output_files"`
	// BrokerSocket turns the fast transport on, and all else that is there for speed.
	BrokerSocket string `json:"broker_socket"`
	SSHManifest
	FilesManifest

	// Playbook sets the rest. RestoreEnv holds the user's values of the variables that start our plugins.
	RestoreEnv           map[string]*string `json:"restore_env"`
	CacheDir             string             `json:"cache_dir"`
	CutMark              string             `json:"cut_mark"`
	MaxOutputBytes       int                `json:"max_output_bytes"`
	NewTemplatingVersion string             `json:"new_templating_version"`
	NewestVersion        string             `json:"newest_version"`
}

// OutputFile is an entry of output_files.
type OutputFile struct {
	job.HostFile
	Name     string `json:"name"`
	MaxBytes int    `json:"max_bytes"`
}

// SSHManifest is the part of the Manifest that tells the connection how to reach sshaccess.
type SSHManifest struct {
	// StopFile, once it exists, ends the run before its next task.
	StopFile       string `json:"stop_file"`
	AccessSocket   string `json:"access_socket"`
	SSHShimDir     string `json:"ssh_shim_dir"`
	SSHShimTaskEnv string `json:"ssh_shim_task_env"`
	// KeyFile is private_key_file.
	KeyFile string `json:"key_file"`
}

// FilesManifest is the part of the Manifest that says how the use of files is reported.
type FilesManifest struct {
	// NotesFile takes the observer's notes.
	NotesFile string `json:"notes_file"`
	// FileCheckSocket takes a job.FileCheck. It is set only in a container.
	FileCheckSocket string `json:"file_check_socket"`
	// DiscoverFiles guesses the files that tasks would read.
	DiscoverFiles bool `json:"discover_files"`
}
