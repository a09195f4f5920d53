package provider

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
)

func hostAttributes() attributes {
	return attributes{
		"name":    requiredText("The host's name in the inventory."),
		"address": text("The host name or IP address to connect to. Defaults to `name`."),
		"port":    number("The SSH port."),
		"instance_id": text("Anything that changes when the machine is replaced, such as a cloud instance's ID. " +
			"A new value reruns the playbook and resets the pinned host key."),
		"groups":          texts("The groups that the host is in. They need no declaration of their own."),
		"user":            text("The user to log in as."),
		"private_key":     secret("The content of the private key for this host."),
		"password":        secret("The SSH password."),
		"become_password": secret("The password for `sudo` or another become method."),
		"host_key": text("The public key that the host must present, as `ssh-ed25519 AAAA...`. " +
			"It replaces the pinned key."),
	}
}

func groupAttributes() attributes {
	return attributes{
		"name":     requiredText("The group's name."),
		"children": texts("The groups whose hosts are also in this one."),
	}
}

func inventoryBlocks() blocks {
	return blocks{
		"host": schema.ListNestedBlock{
			MarkdownDescription: "A host. Hosts reach Ansible in the order declared.",
			NestedObject:        schema.NestedBlockObject{Attributes: hostAttributes()},
		},
		"group": schema.ListNestedBlock{
			MarkdownDescription: "A group that has child groups, or no hosts.",
			NestedObject:        schema.NestedBlockObject{Attributes: groupAttributes()},
		},
	}
}

const inventoryResources = "`ansible_host`, `ansible_group` and `ansible_inventory` resources, " +
	"alone or in lists and maps to any depth: `[ansible_host.web, module.db.hosts]`. " +
	"A plain object with a resource's `kind` and arguments works too."

func inventoryAttributes() attributes {
	return attributes{
		"hosts": anything("A map of hosts by name: `{ web-1 = { address = \"10.0.0.1\", groups = [\"web\"] } }`. " +
			"Each is an object with any of the arguments of `ansible_host`: `" + strings.Join(hostMapFields, "`, `") +
			"`. " +
			"They reach Ansible after the `host` blocks, in the order of their names. " +
			"A plan prints a password or a key in it, unless the value is sensitive already or wrapped in " +
			"`sensitive()`."),
		"host_vars":  anything("An object of variables for each declared host, by name: `{ web-1 = { weight = 2 } }`."),
		"group_vars": anything("An object of variables for each group, by name: `{ web = { port = 8080 } }`."),
		"inventory":  anything(inventoryResources),
	}
}
