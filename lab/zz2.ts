import { trialOf } from './predictions/generator/trial.js';
let n=0; for (let s=4001;s<4400;s++) if (trialOf(s).change.type==='fix' && ++n%10==0) console.log(n,s);
