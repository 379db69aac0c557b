import type { Manager } from './manager.js';

export const terraform: Manager = {
  name: 'terraform',
  title: 'Terraform',
  fieldManagers: /^(?:Terraform|HashiCorp|terraform-provider-.*)$/,
  marksAllAlike: true,
  letGo:
    'Apply a `removed` block with `lifecycle { destroy = false }`, or run `terraform state rm` and delete the resource block.',
  afterwards:
    "Terraform's next apply removes Helm's marks, and it can destroy the object: take it out of the state with a `removed` block",
};
