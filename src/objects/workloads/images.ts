export interface Image {
  /** With its registry, where it names one. */
  repository: string;
  tag: string;
  digest: string;
}

/** Reads `REPOSITORY[:TAG][@DIGEST]`. A part that is missing is empty. */
export function parseImage(image = ''): Image {
  const [, repository = '', tag = '', digest = ''] = /^(.*?)(?::([^:/@]+))?(?:@(.*))?$/s.exec(image) ?? [];
  return { repository, tag, digest };
}

/** An image without its registry, tag or digest: mirrors and versions of one program are alike. */
export function programOf({ image }: { image?: string | undefined }): string {
  const path = parseImage(image).repository.split('/');
  const named = path.length > 1 && /[.:]|^localhost$/.test(path[0] ?? '') ? path.slice(1) : path;
  return named
    .filter((part) => part !== 'library')
    .slice(-2)
    .join('/');
}

/** The last part of the repository, which is the same whoever has built the program. */
export function imageNameOf(image: string | undefined): string {
  return parseImage(image).repository.replace(/.*\//, '');
}
