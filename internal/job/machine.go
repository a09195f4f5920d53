package job

// Machine says which machine a host is. Several hosts may share one.
type Machine struct {
	InstanceID string `json:"instance_id"`
	// Endpoint is the address and the port.
	Endpoint string `json:"endpoint"`
}

// Is tells whether two are one machine: by their instance IDs or, unless both have one, by their endpoints.
func (m Machine) Is(other Machine) bool {
	if m.InstanceID != "" && other.InstanceID != "" {
		return m.InstanceID == other.InstanceID
	}
	return m.Endpoint == other.Endpoint
}

// IsLocalhost tells whether Ansible takes a host of this name for the controller itself.
func IsLocalhost(name string) bool {
	return name == "localhost" || name == "127.0.0.1" || name == "::1"
}
