package provider

import "github.com/hashicorp/terraform-plugin-framework/resource/schema"

func loginAttributes(o owner) attributes {
	return joined(attributes{
		"private_key": secret("The content of a private key: Ed25519, ECDSA or RSA, in OpenSSH's format or PEM. " +
			"It stays in memory, and is never written to a file."),
		"private_key_file": text("The path of a private key."),
		"passphrase":       secret("The passphrase of an encrypted key."),
		"certificate":      text("The content of the key's OpenSSH certificate."),
	}, o.writeOnly(func(writeOnly bool) attributes {
		return attributes{"private_key_wo": writeOnlyTwin("private_key", writeOnly)}
	}))
}

func sshBlock(o owner) schema.SingleNestedBlock {
	description := "How to reach the hosts. A host's own fields and inventory variables take precedence over these " +
		"settings, and these over the provider's."
	if o == forProvider {
		description = "Defaults for the `ssh` block of every run, argument by argument. " +
			"They accept ephemeral values, and are also available at refresh and destroy."
	}
	return schema.SingleNestedBlock{
		MarkdownDescription: description,
		Attributes: joined(loginAttributes(o), attributes{
			"user":     text("The user to log in as."),
			"port":     number("The SSH port."),
			"password": secret("The SSH password. It needs no `sshpass`."),
			"host_key_checking": text("`\"accept-new\"` pins a declared host's key at the first login, " +
				"`\"strict\"` refuses a key that is not known, and `\"off\"` checks only a host's own `host_key`. " +
				"Defaults to what Ansible's and OpenSSH's own configuration say, or else `\"accept-new\"`."),
			"known_hosts": text("The content of a `known_hosts` file. " +
				"A host that it lists, by address or by name, must present one of those keys."),
			"wait_timeout": text("How long to wait for a host to accept connections, and then for cloud-init. " +
				"Defaults to `\"5m\"`."),
			"proxy_command": texts("A program and its arguments, one in each element, that connects ssh to a host, " +
				"as for AWS SSM, Google's IAP or Teleport. `%h`, `%p` and `%r` stand for the host's address, port " +
				"and user, and `%%` for a percent sign. No shell interprets it. It cannot be used with `bastion`."),
			"wait_for_cloud_init": flag(
				"Whether to wait for cloud-init on a new host that has it. Defaults to `true`."),
		}, o.writeOnly(func(writeOnly bool) attributes {
			return attributes{
				"passphrase_wo": writeOnlyTwin("passphrase", writeOnly),
				"password_wo":   writeOnlyTwin("password", writeOnly),
			}
		})),
		Blocks: blocks{"bastion": bastionBlock(o)},
	}
}

func bastionBlock(o owner) schema.SingleNestedBlock {
	return schema.SingleNestedBlock{
		MarkdownDescription: "A host to connect through. It only has to forward connections. " +
			"Without a user or a key of its own, it uses those of the `ssh` block.",
		Attributes: joined(loginAttributes(o), attributes{
			"address": text("The bastion's host name or IP address."),
			"port":    number("The bastion's SSH port."),
			"user":    text("The user to log in to the bastion as."),
			"host_key": text("The public key that the bastion must present. " +
				"Without it, the key is checked against your `known_hosts`."),
		}),
	}
}
