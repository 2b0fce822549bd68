/**
 * Waits for the import of a part that older versions of an SDK lack, and returns nothing for those.
 * @template Module
 * @param {Promise<Module>} loading
 * @returns {Promise<Module | undefined>}
 */
export function importIfExported(loading) {
  return loading.catch((/** @type {NodeJS.ErrnoException} */ error) => {
    if (error.code !== 'ERR_PACKAGE_PATH_NOT_EXPORTED') throw error;
    return undefined;
  });
}
