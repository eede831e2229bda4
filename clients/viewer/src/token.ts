/**
 * The token after `#token=`, which a browser sends to no server and so puts in no log. It moves from the address,
 * which people share, to the tab's storage. It is kept by server, so a link cannot have it sent to another.
 */
export function takeToken(server: string): string | undefined {
  const keys = new URLSearchParams(location.hash.slice(1));
  const given = keys.get("token");
  if (given !== null) {
    keys.delete("token");
    history.replaceState(null, "", `#${decodeURIComponent(keys.toString())}`);
  }
  try {
    if (given !== null) sessionStorage.setItem(`token ${server}`, given);
    return sessionStorage.getItem(`token ${server}`) ?? undefined;
  } catch {
    // Storage is turned off.
    return given ?? undefined;
  }
}
