// Calls to the server. The token is kept for this tab only, and is never a cookie, which other sites could use.
import { t } from "./words.js";

export const session = { trains: false, isAdmin: false };
export const path = (...parts) => `v1/${parts.map(encodeURIComponent).join("/")}`;
const authorization = () => (sessionStorage.token ? { Authorization: `Bearer ${sessionStorage.token}` } : {});

function refusal(status, text) {
  let details = {};
  try {
    details = JSON.parse(text);
  } catch {
    // A proxy's own page.
  }
  return Object.assign(new Error(details.detail ?? `HTTP ${status}`), { status, details });
}

export async function request(method, address, body) {
  const options = { method, headers: authorization(), body: body instanceof Blob ? body : body && JSON.stringify(body) };
  const answer = await fetch(address, options).catch(() => {
    throw new Error(t("The server cannot be reached."));
  });
  if (!answer.ok) throw refusal(answer.status, await answer.text());
  return answer;
}

export const get = async (address) => (await request("GET", address)).json();
export const post = async (address, body) => (await request("POST", address, body)).json();
export const remove = (address) => request("DELETE", address);

/** `onProgress` is given the share that has been sent, which fetch cannot tell. */
export function upload(file, onProgress = () => {}) {
  return new Promise((resolve, reject) => {
    if (file.size > 2 ** 31) throw new Error(t("The file is over the limit of 2 GB."));
    const sending = new XMLHttpRequest();
    sending.open("POST", `${path("uploads")}?name=${encodeURIComponent(file.name)}`);
    for (const [name, value] of Object.entries(authorization())) sending.setRequestHeader(name, value);
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onerror = () => reject(new Error(t("The server cannot be reached.")));
    sending.onload = () =>
      sending.status === 201 ? resolve(JSON.parse(sending.response)) : reject(refusal(sending.status, sending.response));
    sending.send(file);
  });
}
