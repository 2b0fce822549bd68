// The three servers and their official clients in Node. Bench starts this program as
//
//   node main.js serve PROTOCOL
//   node main.js client PROTOCOL
//
// and runtimes/doc.go describes what the two then say to each other. Only the
// protocol's own SDK is loaded, so that the baseline's memory and start-up are its own.
// `node main.js load` loads all of them once, to try an installation.
import { connectToBench, moduleOf } from './control.js';

const [role, protocol] = process.argv.slice(2);
if (role === 'serve') {
  const { runServer } = await import('./server/host.js');
  await runServer(await connectToBench(), await import(`./server/${moduleOf(protocol)}.js`));
} else if (role === 'client') {
  const { runClient } = await import('./client/host.js');
  await runClient(await connectToBench(), await import(`./client/${moduleOf(protocol)}.js`));
} else {
  const names = ['http', 'mcp', 'a2a', 'a2a-grpc'].map(moduleOf);
  const modules = names.flatMap((name) => [`./server/${name}.js`, `./client/${name}.js`]);
  await Promise.all(modules.map((path) => import(path)));
}
process.exit(0);
