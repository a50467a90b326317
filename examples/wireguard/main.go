// Writes wireguard/server.conf and a file for each peer. Adding or removing a peer changes the
// server's file and leaves every other key as it is.
package main

import (
	"crypto/ecdh"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

type hostResource struct {
	pulumi.CustomResourceState
}

type password struct {
	pulumi.CustomResourceState
	Result pulumi.StringOutput `pulumi:"result"`
}

type keyPair struct {
	private, public pulumi.StringOutput
}

// newKeyPair derives a Curve25519 key from a password, which the stack keeps encrypted.
func newKeyPair(ctx *pulumi.Context, name string) (keyPair, error) {
	var seed password
	inputs := pulumi.Map{"length": pulumi.Int(64)}
	if err := ctx.RegisterResource("host:index:Password", name, inputs, &seed); err != nil {
		return keyPair{}, err
	}
	derive := func(part func(*ecdh.PrivateKey) []byte) pulumi.StringOutput {
		return seed.Result.ApplyT(func(text string) (string, error) {
			sum := sha256.Sum256([]byte(text))
			key, err := ecdh.X25519().NewPrivateKey(sum[:])
			if err != nil {
				return "", err
			}
			return base64.StdEncoding.EncodeToString(part(key)), nil
		}).(pulumi.StringOutput)
	}
	public := derive(func(key *ecdh.PrivateKey) []byte { return key.PublicKey().Bytes() })
	return keyPair{
		private: derive((*ecdh.PrivateKey).Bytes),
		public:  pulumi.Unsecret(public).(pulumi.StringOutput),
	}, nil
}

const (
	serverHead = "[Interface]\nAddress = 10.8.0.1/24\nListenPort = %s\nPrivateKey = %s\n"
	serverPeer = "%s\n# %s\n[Peer]\nPublicKey = %s\nAllowedIPs = 10.8.0.%d/32\n"
	peerFile   = "[Interface]\nAddress = 10.8.0.%d/24\nPrivateKey = %s\n\n" +
		"[Peer]\nPublicKey = %s\nEndpoint = %s\nAllowedIPs = 10.8.0.0/24\nPersistentKeepalive = 25\n"
)

func deploy(ctx *pulumi.Context) error {
	settings := config.New(ctx, "")
	endpoint := settings.Require("endpoint")
	_, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		return fmt.Errorf("the endpoint must be HOST:PORT: %w", err)
	}
	var peers map[string]int
	settings.RequireObject("peers", &peers)

	var folder hostResource
	inputs := pulumi.Map{"path": pulumi.String("wireguard")}
	if err := ctx.RegisterResource("host:index:Directory", "wireguard", inputs, &folder); err != nil {
		return err
	}
	write := func(name string, content pulumi.StringOutput) error {
		inputs := pulumi.Map{"path": pulumi.Sprintf("wireguard/%s.conf", name), "content": content}
		after := pulumi.DependsOn([]pulumi.Resource{&folder})
		return ctx.RegisterResource("host:index:File", name, inputs, &hostResource{}, after)
	}

	server, err := newKeyPair(ctx, "server")
	if err != nil {
		return err
	}
	serverFile := pulumi.Sprintf(serverHead, port, server.private)
	taken := map[int]bool{}
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		number := peers[name]
		if number < 2 || number > 254 || taken[number] {
			return fmt.Errorf("the peer %q needs a number of its own, from 2 to 254", name)
		}
		taken[number] = true
		peer, err := newKeyPair(ctx, name)
		if err != nil {
			return err
		}
		content := pulumi.Sprintf(peerFile, number, peer.private, server.public, endpoint)
		if err := write(name, content); err != nil {
			return err
		}
		serverFile = pulumi.Sprintf(serverPeer, serverFile, name, peer.public, number)
	}
	ctx.Export("serverPublicKey", server.public)
	return write("server", serverFile)
}

func main() {
	pulumi.Run(deploy)
}
