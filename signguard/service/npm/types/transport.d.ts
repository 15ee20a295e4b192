export type Options = {
    /**
     * Its URL, or "unix:" and its socket's path. The default is SIGNSAFE_URL.
     */
    url?: string;
    /**
     * An identity's credential. The default is what the credential file holds.
     */
    credential?: string;
    /**
     * An absolute path. The default is SIGNSAFE_CREDENTIAL_FILE.
     */
    credentialFile?: string;
    /**
     * The certificate to trust for an https URL, in PEM.
     */
    ca?: string;
};
export type Transport = (path: string, body?: object, signal?: AbortSignal) => Promise<any>;
/**
 * Returns a function that makes one request. The credential stays inside it, so no logged object shows that.
 * It follows no redirect, and never puts the credential on a network in the clear.
 * @param {Options} options
 * @returns {Promise<Transport>}
 */
export declare function openTransport(options: Options): Promise<Transport>;
