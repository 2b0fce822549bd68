package conform

// details says for a promise what its probe fails and what it tolerates, where the title leaves that open.
var details = map[string]string{
	"a2a-01": "No card fails, and so does a missing required field of the card, a skill or an interface. A card at " +
		"agent.json or at the arm's own address is conditional, and so are empty skills or modes. A redirect is " +
		"allowed.",
	"a2a-02": "An event in another version's form fails, and so does a message or an artifact without its id. A " +
		"required extension and a missing contextId are allowed.",
	"a2a-03": "This tries no credential, a wrong one for each kind of scheme, and the arm's own. Serving an " +
		"outsider fails. A refusal may have a JSON-RPC code of the agent's own. No OAuth2 flow is run, and what one " +
		"user sees of another's tasks is not tested.",
	"a2a-04": "Serving an outsider fails. A refusal may have a JSON-RPC code of the agent's own.",
	"a2a-05": "Waiting despite returnImmediately fails, and so does not waiting without it; on 0.3 these are " +
		"conditional. The state unknown of 0.3 is allowed. An agent may drop a finished task, which leaves the " +
		"checks that need one untested.",
	"a2a-06": "The agent may reply to the answer with a message.",
	"a2a-07": "Cancelling a finished task must not succeed. A cancellation that is declined or only tried is " +
		"conditional.",
	"a2a-08": "A page without nextPageToken, or in the wrong order, fails. Missing timestamps and an empty last " +
		"page are allowed. An agent without contexts is conditional, and its list is not read.",
	"a2a-09": "Plain JSON in place of a stream fails. So does a stream that does not open with the task, has a " +
		"message inside, or stays open; on 0.3 these three are conditional. The last event may repeat the task.",
	"a2a-10": "No post fails. So does a post without the webhook's Authorization, or in another form; on 0.3 these " +
		"two are conditional. The agent may test the webhook first, or refuse it.",
	"a2a-12": "The table of 1.0.0 (409, 415, UNIMPLEMENTED) and that of 1.0.1 are both allowed. Another code " +
		"fails, and so does a missing ErrorInfo over REST or gRPC. On 0.3, any REST or gRPC code is conditional.",
	"a2a-version-missing": "Serving 0.3 holds, and so does VersionNotSupportedError. Serving 1.0 fails, and so " +
		"does any other error.",
}
