// Keeps values in the browser. Each goes to the tab's storage, so that two tabs keep their own work through a reload,
// and to the lasting storage, from which a new tab starts.

/** Several services may share an origin behind one proxy. A new format takes a new version. */
const PREFIX = `kerncast:1:${location.pathname}:`;

/** @type {Set<string>} */
const unsavedKeys = new Set();

/** The tab's comes last, and so wins. A browser may deny both. */
function storages() {
  try {
    return [localStorage, sessionStorage];
  } catch {
    return [];
  }
}

/** @returns {Map<string, unknown>} */
export function loadAll() {
  const values = new Map();
  for (const storage of storages()) {
    for (const key of Object.keys(storage).filter((other) => other.startsWith(PREFIX)).sort()) {
      try {
        values.set(key.slice(PREFIX.length), JSON.parse(storage[key]));
      } catch {
        // One damaged entry must not take the others with it.
      }
    }
  }
  return values;
}

/**
 * What any tab saved last. Null where there is nothing, or it is damaged.
 * @param {string} key
 * @returns {unknown}
 */
export function loadLasting(key) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function save(key, value) {
  const json = JSON.stringify(value);
  let copies = 0;
  for (const storage of storages()) {
    try {
      storage.setItem(PREFIX + key, json);
      copies += 1;
    } catch {
      // It is full.
    }
  }
  if (copies === 2) unsavedKeys.delete(key);
  else unsavedKeys.add(key);
}

/** @param {string} key */
export function forget(key) {
  unsavedKeys.delete(key);
  for (const storage of storages()) storage.removeItem(PREFIX + key);
}

export const isAllSaved = () => unsavedKeys.size === 0;
