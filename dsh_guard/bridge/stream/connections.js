// What the adapters do not show of a request: its address, its Retry-After header, and its socket.
//
// An iterator's `return()` waits behind the read that has stalled, and the host's own request cannot be
// given another signal. Sending every request again as a nested one would show it twice to other plugins.
// So the request is found through Node's diagnostics channels for `fetch`, and its socket destroyed.
import { AsyncLocalStorage } from 'node:async_hooks'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'

/** @type {AsyncLocalStorage<Connection>} */
const opening = new AsyncLocalStorage()
/** @type {WeakMap<object, Connection>} */
const byRequest = new WeakMap()

export class Connection {
  /** Only while a response is under way on it; afterwards it may serve someone else. @type {import('node:tls').TLSSocket | undefined} */
  socket
  url = ''
  retryAfter = ''

  /** Claims the requests that `read` sets off. @template T @param {() => T} read */
  during(read) {
    return opening.run(this, read)
  }

  destroy() {
    if (this.socket?.alpnProtocol !== 'h2') this.socket?.destroy() // that one is shared
  }
}

/** @param {object} request @param {Connection['socket']} socket */
function assign(request, socket) {
  const connection = byRequest.get(request)
  if (connection) connection.socket = socket
}

/** @type {Record<string, (message: any) => void>} */
const LISTENERS = {
  'undici:request:create': ({ request }) => {
    const connection = opening.getStore()
    if (!connection) return
    byRequest.set(request, connection)
    connection.url = `${request.origin}${String(request.path).split('?')[0]}`
  },
  'undici:request:headers': ({ request, response: { statusCode, headers } }) => {
    const connection = byRequest.get(request)
    if (!connection || statusCode < 400 || !Array.isArray(headers)) return
    const at = headers.findIndex((name, index) => index % 2 === 0 && String(name).toLowerCase() === 'retry-after')
    connection.retryAfter = at < 0 ? '' : String(headers[at + 1])
  },
  'undici:client:sendHeaders': ({ request, socket }) => assign(request, socket),
  'undici:request:trailers': ({ request }) => assign(request, undefined),
}

/** @param {import('../types.js').Bridge} bridge */
export function trackConnections({ ctx }) {
  ctx.effect(() => {
    for (const [name, listener] of Object.entries(LISTENERS)) subscribe(name, listener)
    return () => {
      for (const [name, listener] of Object.entries(LISTENERS)) unsubscribe(name, listener)
    }
  })
}
