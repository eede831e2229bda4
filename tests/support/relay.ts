import { once } from "node:events";
import { connect, createServer } from "node:net";
import type { AddressInfo, Socket } from "node:net";

/** Passes connections on to a daemon on loopback, except between `cut` and `mend`. */
export async function startRelay(daemonAddress: string) {
  const sockets = new Set<Socket>();
  let isCut = false;
  const drop = () => sockets.forEach((socket) => socket.destroy());
  const server = createServer((near) => {
    const far = connect(Number(daemonAddress.split(":").at(-1)), "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => socket.destroy()));
    near.pipe(far).pipe(near);
    if (isCut) drop();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut: () => {
      isCut = true;
      drop();
    },
    mend: () => (isCut = false),
    stop: () => {
      drop();
      server.close();
    },
  };
}
