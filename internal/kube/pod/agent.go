package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"wirecost/arms"
	"wirecost/internal/drive/clock"
	"wirecost/internal/plan"
	"wirecost/internal/server"
	"wirecost/internal/server/host"
	"wirecost/internal/server/install"
)

// OutOfMemory begins the final error message of an agent whose server passed the pod's memory limit.
const OutOfMemory = "out of memory"

// startRequest asks an agent for a fresh server. All replicas of an arm get the same one.
type startRequest struct {
	Arm         plan.Arm
	ServerKey   string
	Token       string
	Credentials *host.Credentials
}

// startReply has the pod's node. The driver's pod has the same image, so it can start the Identity's client.
type startReply struct {
	Node string
	server.Identity
	// The rest is about an image. Retired says that this pod is ending, and Unseen that its server can be neither
	// read nor ended. Warning tells the user what cannot be measured.
	Retired, Unseen bool
	Warning         string
}

type agent struct {
	protocols arms.Set
	listen    string
	servers   map[string]install.Installation

	mu     sync.Mutex
	server *server.Server
	// loaded is set once the runtime of this pod's arm has been checked and has run.
	loaded bool
}

// Agent is the first process of a server's pod. On request it starts a fresh server, or reports that server's CPU and
// memory. If the server dies, the agent exits too, so that the cause shows in the pod's status.
func Agent(ctx context.Context, protocols arms.Set) error {
	token, err := controlToken()
	if err != nil {
		return err
	}
	a := &agent{protocols: protocols, listen: fmt.Sprintf(":%d", ServerPort)}
	if err := readJSON(ServersFile, &a.servers); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	closePort, err := a.control(token).listen()
	if err != nil {
		return err
	}
	defer closePort()
	defer a.stop()
	for err == nil && clock.Pause(ctx, 500*time.Millisecond) == nil {
		err = a.health()
	}
	return cmp.Or(err, errStopped)
}

func (a *agent) control(token string) *control {
	c := newControl(token)
	handle(c, "start", a.start)
	handle(c, "read", a.read)
	return c
}

func (a *agent) start(ctx context.Context, o startRequest) (startReply, error) {
	if o.Arm.Language() == nil || a.protocols.Find(o.Arm.Protocol) == nil {
		return startReply{}, errors.New("the image has no such built-in server")
	}
	a.stop()
	a.mu.Lock()
	defer a.mu.Unlock()
	local := server.Local{Protocols: a.protocols, Listen: a.listen, Token: o.Token, Credentials: o.Credentials}
	if o.ServerKey != "" {
		if err := a.useInstallation(ctx, &local, o.Arm, o.ServerKey); err != nil {
			return startReply{}, explainDeath(err)
		}
	}
	server, err := local.Start(ctx, o.Arm)
	if err != nil {
		return startReply{}, explainDeath(err)
	}
	a.server = server
	return startReply{Node: os.Getenv(NodeVariable), Identity: server.Identity}, nil
}

func (a *agent) read(_ context.Context, query host.Query) (host.Reading, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.server == nil {
		return host.Reading{}, errors.New("this pod has no server yet")
	}
	reading, err := a.server.Process.Read(query)
	reading.Throttled = ownCgroup.throttled()
	return reading, err
}

func (a *agent) health() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.server == nil {
		return nil
	}
	return explainDeath(a.server.Err())
}

func explainDeath(err error) error {
	if err != nil && ownCgroup.killedForMemory() {
		return fmt.Errorf("%s (raise --memory): %w", OutOfMemory, err)
	}
	return err
}

func (a *agent) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.server != nil {
		a.server.Stop()
		a.server = nil
	}
}
