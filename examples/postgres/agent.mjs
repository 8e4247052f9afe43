// Credits a wallet, and does so again whenever it is asked again.
import { addToWallet, runWalletAgent } from './wallet.mjs';

await runWalletAgent(addToWallet);
