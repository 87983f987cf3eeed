// The HTTP API. A refusal is thrown as an Error with the server's sentence.

import { $ } from "./dom.js";

export const url = (route, parameters = {}) => `api/${route}?${new URLSearchParams(parameters)}`;

/** The server was not reached, so asking again may help. */
export class NoAnswer extends Error {
  message = "The server does not answer.";
}

const FROM_A_PROXY = [502, 503, 504];
let signingIn = null;

async function reach(address, options) {
  const response = await fetch(address, options).catch((error) => {
    throw error.name === "AbortError" ? error : new NoAnswer();
  });
  if (FROM_A_PROXY.includes(response.status)) throw new NoAnswer();
  return response;
}

async function refusalIn(response) {
  const refusal = await response.json().catch(() => ({}));
  return refusal.detail ?? `The server answered with error ${response.status}.`;
}

/** Why signing in failed, or null. */
async function faultOf(token) {
  // A header can hold only ASCII, which is all that a token has.
  const headers = { authorization: `Bearer ${token.trim().replace(/[^!-~]/g, " ")}` };
  try {
    const response = await reach(url("session"), { method: "POST", headers });
    if (response.ok) return null;
    return response.status === 401 ? "That is not the token." : refusalIn(response);
  } catch (error) {
    return error.message;
  }
}

function signIn() {
  const dialog = $("#sign-in");
  const [input, wrong] = [dialog.querySelector(".field input"), dialog.querySelector(".error")];
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.querySelector("form").onsubmit = async (event) => {
      event.preventDefault();
      const fault = await faultOf(input.value);
      Object.assign(wrong, { textContent: fault, hidden: !fault });
      if (fault) return input.select();
      [input.value, signingIn] = ["", null];
      dialog.close();
      resolve();
    };
  });
}

export async function request(route, parameters, options = {}) {
  const response = await reach(url(route, parameters), options);
  if (response.status === 401) {
    await (signingIn ??= signIn());
    return request(route, parameters, options);
  }
  if (response.ok) return response;
  throw new Error(await refusalIn(response));
}

export const get = async (...what) => (await request(...what)).json();
