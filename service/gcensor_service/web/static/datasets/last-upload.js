// The latest upload's files, kept so that it can be corrected. A browser drops them at a reload.

let last = null;

/** `files` are pairs of a field's name and its File. */
export function keepUpload(dataset, files) {
  last = { dataset, files };
}

/** The files of `name/version`, if it was the latest upload. */
export function uploadOf(dataset) {
  return last?.dataset === dataset ? last.files : null;
}
